# The options of xz's LZMA2 encoder, for speed against size. tune_xz.sh runs this.
metrics:
  time: {goal: minimize}
  ratio: {goal: minimize}
parameters:
  # The guesses are xz's own defaults, so the first trial is the one to beat.
  mode: {type: categorical, choices: [fast, normal], guess: normal}
  mf: {type: categorical, choices: [hc3, hc4, bt2, bt3, bt4], guess: bt4}
  dict: {type: ordinal, values: [16KiB, 128KiB, 1MiB, 8MiB], guess: 8MiB}
  nice: {type: int, low: 4, high: 273, log: true, guess: 64}
  lc: {type: int, low: 0, high: 4, guess: 3}
  lp: {type: int, low: 0, high: 4, guess: 0}
  pb: {type: int, low: 0, high: 4, guess: 2}
constraints: [lc + lp <= 4]
