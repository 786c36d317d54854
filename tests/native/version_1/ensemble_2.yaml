dtviz: 1
checksum: "8ac6c7e96762"
task: classification
target: outcome
classes: [0, 1]
base: [-0.18651947379112244]
scale: 2.0
offset: [0.125]
link: sigmoid
cutoff: 5.960464477539063e-08
cutoff_inclusive: true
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
- value: -0.7703371080169035
  rows: 85
  split: g
  at_most: "2022-02-02"
  missing: else
  then:
    value: 0.19946710350056374
    rows: 48
    split: b
    below: -0.9506700872282705
    missing: then
    surrogates:
    - {split: a, below: 2.057837116268251}
    - {split: d, groups: [[blue, green, red], [amber, cyan]], other: stop}
    then: {value: -0.4931542174005774, rows: 25}
    else: {value: -0.43305515788401006, rows: 23}
  else:
    value: -0.12712579708806349
    rows: 37
    split: c
    at_most: 3.0e-07
    missing: else
    then: {value: 0.3796057570753717, rows: 25}
    else: {value: 0.160722977348412, rows: 12}
- value: 0.8510889808322812
  rows: 62
  split: e
  other: no_answer
  branches:
  - is: false
    or_missing: true
    value: 0.5752580318919491
    rows: 39
    split: h
    branches:
    - {is: 1, or_missing: true, value: 0.11455032726417391, rows: 1}
    - {is: 5, or_other: true, value: -0.8537954006519202, rows: 24}
    - {is: 2, value: -0.7827974245956157, rows: 11}
    - {is: 0, value: -0.4853770041063947, rows: 3}
  - {is: true, value: 0.026260428229573307, rows: 23}
- value: 0.202500642511378
  rows: 69
  split: c
  below: 3.0e-07
  missing: else
  then:
    value: -0.40355843091248156
    rows: 49
    split: b
    at_most: -1.1
    missing: then
    then: {value: -0.6228752909011623, rows: 21}
    else: {value: -0.3774203150709241, rows: 28}
  else:
    value: 0.9690849340146335
    rows: 20
    split: b
    below: 3.8
    missing: else
    surrogates:
    - {split: g, at_most: "2022-01-16 12:34:56", flipped: true}
    - {split: f, groups: [[], [2]], other: 0}
    then: {value: -0.0749609051615987, rows: 4}
    else: {value: -0.866780704592921, rows: 16}
end: true
