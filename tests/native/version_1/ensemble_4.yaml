dtviz: 1
checksum: "41aa07414bc0"
task: classification
target: outcome
classes: ["no", "yes"]
combine: vote
features:
- {name: a, type: number}
- {name: b, type: number, precision: float32}
- {name: c, type: number, complete: true}
- {name: d, type: category, categories: [amber, blue, cyan, green, red]}
- {name: e, type: category, categories: [false, true]}
- {name: f, type: category, categories: [-3, 2, 4, 10]}
- {name: g, type: date}
- {name: h, type: category, categories: [0, 1, 2, 5], rounding: toward_zero}
trees:
- counts: [4, 10]
  split: f
  branches:
  - {is: [-3, 10], or_missing: true, predict: "yes", counts: [1, 5]}
  - {is: [], or_other: true, predict: "yes", counts: [3, 5]}
- counts: [14, 11]
  split: a
  at_most: inf
  missing: else
  then:
    counts: [9, 9]
    split: c
    below: 1500000000000.0
    missing: no_answer
    then: {predict: "no", counts: [5, 2]}
    else: {predict: "yes", counts: [4, 7]}
  else: {predict: "no", counts: [5, 2]}
- counts: [25, 20]
  split: e
  branches:
  - is: false
    counts: [18, 16]
    split: h
    missing: no_answer
    branches:
    - {is: 1, predict: "no", counts: [7, 3]}
    - {is: 5, predict: "yes", counts: [1, 3]}
    - {is: 2, predict: "yes", counts: [3, 6]}
    - {is: 0, or_other: true, predict: "no", counts: [7, 4]}
  - {is: [], or_other: true, or_missing: true, predict: "no", counts: [7, 4]}
end: true
