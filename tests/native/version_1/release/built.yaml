dtviz: 1
checksum: "33dae0049b27"
task: classification
classes: [a, b, c]
criterion: gini
notes:
- "In training, -999 meant a missing value. Give blanks, or set `missing` again."
features:
- {name: tier, type: category, categories: [Basic, Gold, Plus], complete: true}
- {name: score, type: number}
- {name: joined, type: date, complete: true}
- {name: opens, type: category, categories: ["8:00", "9:30", "15:10"], complete: true}
- {name: member, type: category, categories: [false, true], complete: true}
- {name: unused, type: category, categories: [same], complete: true}
tree:
  counts: [36, 38, 32]
  split: tier
  branches:
  - is: Basic
    counts: [10, 9, 12]
    split: score
    at_most: 42.349999999999994
    missing: then
    then:
      counts: [10, 9, 8]
      split: joined
      below: "2024-02-01"
      missing: then
      then:
        counts: [6, 9, 5]
        split: score
        at_most: 0.123457
        missing: else
        then:
          counts: [2, 0, 2]
          split: joined
          below: "2023-10-14"
          missing: then
          then: {predict: a, counts: [2, 0, 0]}
          else: {predict: c, counts: [0, 0, 2]}
        else: {predict: b, counts: [4, 9, 3]}
      else:
        counts: [4, 0, 3]
        split: member
        branches:
        - {is: false, predict: c, counts: [0, 0, 3]}
        - {is: true, or_missing: true, predict: a, counts: [4, 0, 0]}
    else: {predict: c, counts: [0, 0, 4]}
  - is: Gold
    or_missing: true
    counts: [21, 15, 12]
    split: opens
    branches:
    - is: "8:00"
      counts: [6, 2, 6]
      split: score
      at_most: inf
      missing: else
      then:
        counts: [5, 1, 1]
        split: joined
        below: "2023-10-14"
        missing: else
        then: {predict: b, counts: [0, 1, 0]}
        else: {predict: a, counts: [5, 0, 1]}
      else: {predict: c, counts: [1, 1, 5]}
    - is: "9:30"
      or_missing: true
      counts: [6, 9, 3]
      split: score
      at_most: 21.211727999999997
      digits: 4
      missing: else
      then: {predict: c, counts: [0, 1, 2]}
      else: {predict: b, counts: [6, 8, 1]}
    - is: "15:10"
      counts: [9, 4, 3]
      split: score
      at_most: 21.211729
      digits: 4
      missing: then
      then: {predict: a, counts: [7, 0, 1]}
      else: {predict: b, counts: [2, 4, 2]}
  - {is: Plus, predict: b, counts: [5, 14, 8]}
end: true
