"""Sources, to tokens, to a vocabulary and a spool of word ids."""
