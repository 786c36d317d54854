dtviz: 1
checksum: "05f994bee82f"
task: regression
target: outcome
base: [0.8364686369895935]
precision: float32
link: softplus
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
- value: -0.47988757491111755
  rows: 131
  split: d
  missing: no_answer
  branches:
  - is: [blue, red]
    value: 0.6100556254386902
    rows: 27
    split: c
    at_most: 3.0
    then: {value: -0.13165633380413055, rows: 20}
    else: {value: 0.28084680438041687, rows: 7}
  - is: green
    value: 0.9350805282592773
    rows: 52
    split: a
    at_most: 2.1970468640395415
    missing: then
    then: {value: -0.33372971415519714, rows: 24}
    else: {value: -0.34959128499031067, rows: 28}
  - is: amber
    value: 0.5988542437553406
    rows: 31
    split: h
    branches:
    - {is: [1, 5], value: -0.41781866550445557, rows: 4}
    - {is: 2, value: 0.0948818251490593, rows: 27}
  - is: cyan
    value: -0.6265409588813782
    rows: 21
    split: e
    branches:
    - {is: true, value: 0.5958700180053711, rows: 11}
    - {is: false, or_missing: true, value: 0.1513020247220993, rows: 10}
- value: 0.6718053221702576
  rows: 60
  split: b
  at_most: 1.787239593088918
  surrogates:
  - {split: h, groups: [[1, 2], [5]], other: 1}
  - {split: a, at_most: -0.20766346077795994}
  then:
    value: 0.9925156831741333
    rows: 29
    split: g
    at_most: "2022-03-15"
    missing: else
    then: {value: 0.17960236966609955, rows: 14}
    else: {value: 0.15939001739025116, rows: 15}
  else:
    value: 0.21267683804035187
    rows: 31
    split: f
    surrogates:
    - {split: b, below: 2.9458297171057595, flipped: true}
    - {split: c, below: -4.5}
    other: no_answer
    branches:
    - {is: [2, 10], or_missing: true, value: -0.3294590413570404, rows: 7}
    - {is: -3, value: -0.5139287710189819, rows: 24}
- value: 0.7075487375259399
  rows: 79
  split: b
  below: 0.0
  missing: then
  surrogates:
  - {split: g, below: "2022-03-18"}
  - {split: a, at_most: 2.0}
  then:
    value: -0.883898138999939
    rows: 41
    split: g
    at_most: "2022-02-10"
    missing: else
    then: {value: 0.8046084642410278, rows: 19}
    else: {value: -0.6611508131027222, rows: 22}
  else:
    value: 0.12120043486356735
    rows: 38
    split: c
    below: 0.0
    missing: no_answer
    then: {value: 0.80019611120224, rows: 28}
    else: {value: 0.017200259491801262, rows: 10}
- value: -0.7389565110206604
  rows: 43
  split: c
  below: -0.9
  surrogates:
  - {split: a, below: 3.0e-07}
  - {split: e, groups: [[true], [false]], other: no_answer}
  then:
    value: -0.48154616355895996
    rows: 27
    split: d
    other: no_answer
    branches:
    - {is: [amber, cyan], value: 0.13494467735290527, rows: 25}
    - {is: [blue, red], or_missing: true, value: 0.32439178228378296, rows: 2}
  else: {value: 0.05514626204967499, rows: 16}
- value: -0.0110286520794034
  rows: 73
  split: a
  below: 4.495475342759118
  missing: then
  then:
    value: 0.827762246131897
    rows: 49
    split: b
    at_most: inf
    missing: else
    then: {value: -0.7996386289596558, rows: 28}
    else: {value: 0.8455394506454468, rows: 21}
  else:
    value: 0.8197023272514343
    rows: 24
    split: b
    below: 2.0
    missing: then
    then: {value: 0.7024794816970825, rows: 2}
    else: {value: -0.9186734557151794, rows: 22}
- value: -0.26333707571029663
  rows: 53
  split: h
  branches:
  - is: 2
    value: -0.7702071666717529
    rows: 25
    split: c
    below: -1.6
    missing: then
    zero_is_missing: true
    then: {value: -0.9175940752029419, rows: 6}
    else: {value: -0.7011679410934448, rows: 19}
  - is: 0
    value: -0.7513504028320312
    rows: 20
    split: a
    at_most: 0.2
    missing: else
    then: {value: -0.17055678367614746, rows: 4}
    else: {value: 0.12165997922420502, rows: 16}
  - {is: 1, value: -0.004530959762632847, rows: 2}
  - is: []
    or_other: true
    or_missing: true
    value: 0.5765775442123413
    rows: 6
    split: c
    below: -1.2
    missing: else
    then: {value: 0.4997391402721405, rows: 2}
    else: {value: -0.230376198887825, rows: 4}
end: true
