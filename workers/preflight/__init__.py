"""Planning that needs the game's own code, and estimates of what a plan costs."""
