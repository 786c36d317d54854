dtviz: 1
checksum: ae8b1304244b
task: classification
target: outcome
classes: [ash, elm, oak]
base: [-0.7597959637641907, 0.6033795475959778, 0.04809124767780304]
scale: 2.0
offset: [0.125, 0.125, 0.125]
link: softmax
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
- value: -0.3084693191613874
  rows: 97
  split: a
  at_most: 0.0
  missing: then
  then:
    value: -0.07513602878053938
    rows: 54
    split: g
    at_most: "2022-03-19"
    missing: then
    surrogates:
    - {split: a, at_most: 1500000000000.0, flipped: true}
    - {split: f, groups: [[4, 10], [-3, 2]], other: no_answer}
    then: {value: 0.13352511907785614, rows: 24}
    else: {value: -0.56574963456552, rows: 30}
  else:
    value: -0.6447583977149118
    rows: 43
    split: b
    below: 1500000000000.0
    missing: no_answer
    then: {value: 0.9993578092225377, rows: 22}
    else: {value: -0.9595235096231614, rows: 21}
- output: 1
  value: -0.8369264385549304
  rows: 116
  split: d
  branches:
  - is: [blue, cyan]
    value: 0.8322985460019392
    rows: 39
    split: e
    missing: no_answer
    other: no_answer
    branches:
    - {is: true, value: 0.9303853782000708, rows: 18}
    - {is: false, value: 0.24419940236401372, rows: 21}
  - is: green
    value: 0.4992718178229254
    rows: 36
    split: b
    below: 4.575123776725036
    missing: else
    then: {value: 0.6136979457713587, rows: 17}
    else: {value: 0.3044936378514256, rows: 19}
  - is: red
    or_missing: true
    value: 0.47587373249584974
    rows: 29
    split: g
    at_most: "2022-03-22 12:34:56"
    missing: no_answer
    then: {value: 0.6104396475297953, rows: 22}
    else: {value: -0.6856305318081508, rows: 7}
  - is: []
    or_other: true
    value: -0.7391263814859079
    rows: 12
    split: e
    branches:
    - {is: false, value: 0.20529750356343168, rows: 1}
    - {is: [], or_other: true, or_missing: true, value: 0.5721204226703092, rows: 11}
- output: 2
  value: 0.11966674312259973
  rows: 74
  split: d
  branches:
  - {is: [amber, red], value: 0.11142079425773632, rows: 13}
  - is: cyan
    value: 0.6675310663188156
    rows: 27
    split: e
    other: no_answer
    branches:
    - {is: false, or_missing: true, value: 0.06212440537253361, rows: 20}
    - {is: true, value: -0.2878461795035496, rows: 7}
  - is: green
    value: -0.4757682609722389
    rows: 34
    split: d
    branches:
    - {is: [blue, cyan], or_other: true, or_missing: true, value: 0.5085211821602811, rows: 20}
    - {is: [amber, red], value: -0.2425076893432192, rows: 14}
- value: 0.9354545975072908
  rows: 42
  split: a
  below: -4.0
  then: {value: -0.15012758904464873, rows: 21}
  else: {value: -0.6923522129901885, rows: 21}
- output: 1
  value: -0.17380330994965587
  rows: 63
  split: d
  surrogates:
  - {split: b, at_most: 2.53146828112592, flipped: true}
  - {split: g, below: "2022-02-28"}
  other: no_answer
  branches:
  - is: [cyan, green]
    or_missing: true
    value: 0.8890349839950735
    rows: 45
    split: d
    other: no_answer
    branches:
    - {is: [amber, green], or_missing: true, value: -0.20962277261747086, rows: 19}
    - {is: [blue, red], value: 0.9966983874493482, rows: 14}
    - {is: cyan, value: 0.16073949726577585, rows: 12}
  - {is: [amber, red], value: 0.5068534800220854, rows: 18}
- output: 2
  value: 0.0747235414934797
  rows: 104
  split: d
  other: no_answer
  branches:
  - is: [amber, cyan]
    value: 0.8512870346487582
    rows: 51
    split: h
    branches:
    - {is: [], or_other: true, value: -0.19432145927184274, rows: 12}
    - {is: 2, value: -0.3424890374663565, rows: 6}
    - {is: 0, value: 0.14645323954387668, rows: 21}
    - {is: 1, or_missing: true, value: 0.8747328301861954, rows: 12}
  - {is: [green, red], or_missing: true, value: -0.8140243058639502, rows: 5}
  - is: blue
    value: 0.6988573074094961
    rows: 48
    split: f
    other: no_answer
    branches:
    - {is: [-3, 2], value: 0.17180355265445812, rows: 28}
    - {is: [4, 10], value: 0.9850268742417285, rows: 20}
end: true
