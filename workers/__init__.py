"""Plays a plan: shards, the local and Ray engines, the watchdog and resume."""
