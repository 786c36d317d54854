dtviz: 1
checksum: "6e6948407927"
task: classification
classes: [a, b, c]
criterion: gini
source: scikit-learn 1.9.1 DecisionTreeClassifier in a Pipeline
features:
- {name: tier, type: category, categories: [Basic, Gold, Plus, gold], complete: true}
- {name: score, type: number, precision: float32}
- {name: joined, type: number}
- {name: opens, type: number}
- {name: member, type: number}
- {name: unused, type: number}
tree:
  counts: [36, 38, 32]
  split: score
  at_most: 21.211728617548943
  missing: else
  then:
    counts: [20, 10, 14]
    split: tier
    branches:
    - is: [Basic, Gold, gold]
      or_other: true
      or_missing: true
      counts: [16, 5, 11]
      split: tier
      branches:
      - is: [Basic, Gold, Plus]
        or_other: true
        or_missing: true
        counts: [9, 3, 9]
        split: score
        at_most: -499.43827199935913
        missing: else
        then: {predict: c, counts: [2, 1, 3]}
        else: {predict: a, counts: [7, 2, 6]}
      - is: gold
        counts: [7, 2, 2]
        split: score
        at_most: -499.43827199935913
        missing: then
        then: {predict: a, counts: [4, 2, 1]}
        else: {predict: a, counts: [3, 0, 1]}
    - is: Plus
      counts: [4, 5, 3]
      split: score
      at_most: -499.43827199935913
      missing: else
      then: {predict: c, counts: [1, 0, 2]}
      else:
        counts: [3, 5, 1]
        split: score
        at_most: 0.12345699965953827
        missing: else
        then: {predict: b, counts: [1, 2, 0]}
        else: {predict: b, counts: [2, 3, 1]}
  else:
    counts: [16, 28, 18]
    split: tier
    branches:
    - is: [Basic, Gold, gold]
      or_other: true
      or_missing: true
      counts: [15, 19, 13]
      split: score
      at_most: 42.35000038146973
      missing: else
      then:
        counts: [6, 6, 1]
        split: tier
        branches:
        - {is: [Basic, Plus, gold], or_other: true, or_missing: true, predict: a, counts: [4, 3, 0]}
        - {is: Gold, predict: b, counts: [2, 3, 1]}
      else:
        counts: [9, 13, 12]
        split: tier
        branches:
        - {is: [Gold, Plus, gold], or_other: true, or_missing: true, predict: b, counts: [7, 8, 5]}
        - {is: Basic, predict: c, counts: [2, 5, 7]}
    - is: Plus
      counts: [1, 9, 5]
      split: score
      at_most: 42.35000038146973
      missing: then
      then:
        counts: [1, 8, 5]
        split: score
        at_most: inf
        missing: else
        then: {predict: b, counts: [0, 3, 2]}
        else: {predict: b, counts: [1, 5, 3]}
      else: {predict: b, counts: [0, 1, 0]}
end: true
