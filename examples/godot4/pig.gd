# Pig: roll a die as often as you dare. Holding banks the turn's points; a 1 loses them.
extends RefCounted


# `lines` collects the log in a replay, and is null otherwise.
func play(params, rng, lines):
	var players = [params.first, params.second]
	var scores = [0, 0]
	var turns = 0
	while true:
		var side = turns % 2
		var points = take_turn(min(players[side].hold_at, params.goal - scores[side]), rng)
		scores[side] += points
		turns += 1
		if lines != null:
			lines.append("player %d banks %d and has %d" % [side + 1, points, scores[side]])
		if scores[side] >= params.goal:
			return {"win": side == 0, "turns": turns}


func take_turn(enough, rng):
	var points = 0
	while points < enough:
		var roll = rng.randi_range(1, 6)
		if roll == 1:
			return 0
		points += roll
	return points
