"""From a user's file to a typed table, and the kinds of table that several games share.

Nothing is dropped, merged or filled by a guess: what could be read two ways gets an error that
names the key which settles it.
"""
