// Pig: roll a die as often as you dare. Holding banks the turn's points; a 1 loses them.
using System;
using System.Collections.Generic;

// Each public field or property of the result is a metric.
public struct Result
{
    public bool win;
    public int turns;
}

public static class Pig
{
    // `p` holds the parameters by dotted name. `log` is null outside a replay.
    public static Result Play(Dictionary<string, object> p, Random random, List<string> log)
    {
        int goal = Convert.ToInt32(p["goal"]);
        int[] holdAt = { Convert.ToInt32(p["first.hold_at"]), Convert.ToInt32(p["second.hold_at"]) };
        int[] scores = { 0, 0 };
        for (int turns = 1; ; turns++)
        {
            int side = (turns - 1) % 2;
            int points = TakeTurn(Math.Min(holdAt[side], goal - scores[side]), random);
            scores[side] += points;
            log?.Add($"player {side + 1} banks {points} and has {scores[side]}");
            if (scores[side] >= goal) return new Result { win = side == 0, turns = turns };
        }
    }

    static int TakeTurn(int enough, Random random)
    {
        int points = 0;
        while (points < enough)
        {
            int roll = random.Next(1, 7);
            if (roll == 1) return 0;
            points += roll;
        }
        return points;
    }
}
