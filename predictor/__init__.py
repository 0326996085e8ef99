"""From bytes to a forecast and a checked answer."""
