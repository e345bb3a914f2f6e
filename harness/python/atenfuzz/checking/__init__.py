"""`atenfuzz.check`: the part that must touch the user's code. The engine does the rest."""
