"""From a spool to synapses, by the vote rule or the published one."""
