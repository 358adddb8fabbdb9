# Connects a game to Steelyard: one request a line in, one reply a seed out.
# Written for Godot 4.4 or later. It has NOT BEEN RUN.
extends SceneTree

const Game = preload("res://pig.gd")


func _init():
	var line = read_line()
	while line != "":
		var request = JSON.parse_string(line)  # Every number in it is a float.
		var replies = PackedStringArray()
		for trial_seed in request["seeds"]:
			replies.append(JSON.stringify(reply(request, int(trial_seed)), "", false, true))
		print("\n".join(replies))
		line = read_line()
	quit()


func reply(request, trial_seed):
	var rng = RandomNumberGenerator.new()
	rng.seed = trial_seed
	seed(rng.randi())  # for code that calls randi() or randf() directly
	var lines = [] if request["log"] else null
	var metrics = Game.new().play(request["params"], rng, lines)
	if metrics == null:  # GDScript has no exceptions: a script error returns null
		return {"seed": trial_seed, "error": "script error: see the run's log", "log": lines}
	return {"seed": trial_seed, "metrics": metrics, "log": lines}


# It reads a byte at a time, since a larger read from a pipe may wait until it is full.
func read_line():
	var bytes = PackedByteArray()
	var next = OS.read_buffer_from_stdin(1)
	while not next.is_empty() and next[0] != 10:
		bytes.append(next[0])
		next = OS.read_buffer_from_stdin(1)
	return bytes.get_string_from_utf8()
