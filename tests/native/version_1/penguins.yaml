dtviz: 1
checksum: a6af5a80f173
task: classification
target: species
classes: [Adelie, Chinstrap, Gentoo]
criterion: gini
features:
- {name: island, type: category, categories: [Biscoe, Dream, Torgersen], complete: true}
- {name: bill_length_mm, type: number}
- {name: bill_depth_mm, type: number}
- {name: flipper_length_mm, type: number}
- {name: body_mass_g, type: number}
- {name: sex, type: category, categories: [female, male]}
- {name: year, type: number, complete: true}
tree:
  counts: [152, 68, 124]
  split: flipper_length_mm
  at_most: 206.5
  missing: then
  then:
    counts: [150, 63, 2]
    split: bill_length_mm
    at_most: 43.35
    missing: then
    then:
      counts: [146, 5, 1]
      split: bill_length_mm
      at_most: 42.349999999999994
      missing: else
      then: {predict: Adelie, counts: [138, 1, 0]}
      else:
        counts: [8, 4, 1]
        split: sex
        branches:
        - {is: female, predict: Chinstrap, counts: [0, 4, 0]}
        - {is: male, or_missing: true, predict: Adelie, counts: [8, 0, 1]}
    else:
      counts: [4, 58, 1]
      split: island
      branches:
      - {is: [Biscoe, Torgersen], predict: Adelie, counts: [3, 0, 1]}
      - {is: Dream, or_missing: true, predict: Chinstrap, counts: [1, 58, 0]}
  else:
    counts: [2, 5, 122]
    split: island
    branches:
    - {is: Biscoe, or_missing: true, predict: Gentoo, counts: [0, 0, 122]}
    - is: [Dream, Torgersen]
      counts: [2, 5, 0]
      split: bill_length_mm
      at_most: 46.55
      missing: else
      then: {predict: Adelie, counts: [2, 0, 0]}
      else: {predict: Chinstrap, counts: [0, 5, 0]}
end: true
