"""Where rules are tried. A hint limits work, and never decides what is legal."""
