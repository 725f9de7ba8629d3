"""Winner-take-all, packed bits and search. Nothing here knows of words."""
