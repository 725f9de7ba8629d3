"""Opening paths and URLs, atomic writes, and the versioned container of named arrays."""
