# Connects a game to Steelyard: one request a line in, one reply a seed out.
# For Godot 3 only: Godot 4 cannot parse it. For that, use: steelyard init --language godot4
# Tested with Godot 3.2.3 (Debian's godot3-server).
extends SceneTree

const Game = preload("res://pig.gd")


func _init():
	var line = read_line()
	while line != "":
		var request = parse_json(line)
		var replies = PoolStringArray()
		for trial_seed in request.seeds:
			replies.append(to_json(reply(request, int(trial_seed))))
		print(replies.join("\n"))
		line = read_line()
	quit()


func reply(request, trial_seed):
	var rng = RandomNumberGenerator.new()
	rng.seed = trial_seed
	seed(rng.randi())  # for code that calls randi() or randf() directly
	var lines = [] if request["log"] else null
	var metrics = Game.new().play(request.params, rng, lines)
	if metrics == null:  # GDScript has no exceptions: a script error returns null
		return {"seed": trial_seed, "error": "script error: see the run's log", "log": lines}
	return {"seed": trial_seed, "metrics": metrics, "log": lines}


# Godot 3.2 cannot read its own input, so `head` reads for it. No request is sent before the last is answered.
func read_line():
	var output = []
	OS.execute("head", ["-n", "1"], true, output)
	return output[0].strip_edges()
