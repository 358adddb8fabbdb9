// Pig: roll a die as often as you dare. Holding banks the turn's points; a 1 loses them.

function takeTurn(enough, random) {
  let points = 0;
  while (points < enough) {
    const roll = 1 + Math.floor(random() * 6);
    if (roll === 1) return 0;
    points += roll;
  }
  return points;
}

exports.play = function play(params, random, log) {
  const players = [params.first, params.second];
  const scores = [0, 0];
  for (let turns = 1; ; turns++) {
    const side = (turns - 1) % 2;
    const points = takeTurn(Math.min(players[side].hold_at, params.goal - scores[side]), random);
    scores[side] += points;
    log?.push(`player ${side + 1} banks ${points} and has ${scores[side]}`);
    if (scores[side] >= params.goal) return { win: side === 0, turns };
  }
};
