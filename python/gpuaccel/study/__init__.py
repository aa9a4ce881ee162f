"""Recordings, grids and result folders: what the commands are made of."""
