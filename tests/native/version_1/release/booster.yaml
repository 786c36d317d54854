dtviz: 1
checksum: f217aadba63d
task: regression
source: XGBoost 3.2.0
base: [4.0]
precision: float32
features:
- {name: f0, type: number, precision: float32}
- {name: f1, type: number, precision: float32}
trees:
- weight: 40.0
  gain: 512.3011474609375
  split: f0
  below: 6.000010013580322
  missing: else
  then:
    weight: 24.0
    gain: 5.555023193359375
    split: f0
    below: 3.0
    missing: else
    then: {value: -0.988235354423523, weight: 16.0}
    else: {value: -0.5333333611488342, weight: 8.0}
  else: {value: 1.2705883979797363, weight: 16.0}
- weight: 40.0
  gain: 264.88238525390625
  split: f0
  below: 6.000010013580322
  missing: else
  then:
    weight: 24.0
    gain: 2.4683609008789062
    split: f0
    below: 3.0
    missing: else
    then: {value: -0.7092041373252869, weight: 16.0}
    else: {value: -0.3911111652851105, weight: 8.0}
  else: {value: 0.9118338823318481, weight: 16.0}
end: true
