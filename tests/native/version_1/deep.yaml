dtviz: 1
checksum: d14128d8ef9d
task: classification
target: stop
classes: [end, even, odd]
features:
- {name: x, type: number}
- {name: "y", type: number}
tree:
  split: x
  at_most: 0.5
  missing: then
  then: {predict: even}
  else:
    split: "y"
    at_most: 1.5
    missing: else
    then: {predict: odd}
    else:
      split: x
      at_most: 2.5
      missing: then
      then: {predict: even}
      else:
        split: "y"
        at_most: 3.5
        missing: then
        then: {predict: odd}
        else:
          split: x
          at_most: 4.5
          missing: else
          then: {predict: even}
          else:
            split: "y"
            at_most: 5.5
            missing: then
            then: {predict: odd}
            else:
              split: x
              at_most: 6.5
              missing: then
              then: {predict: even}
              else:
                split: "y"
                at_most: 7.5
                missing: else
                then: {predict: odd}
                else:
                  split: x
                  at_most: 8.5
                  missing: then
                  then: {predict: even}
                  else:
                    split: "y"
                    at_most: 9.5
                    missing: then
                    then: {predict: odd}
                    else:
                      split: x
                      at_most: 10.5
                      missing: else
                      then: {predict: even}
                      else:
                        split: "y"
                        at_most: 11.5
                        missing: then
                        then: {predict: odd}
                        else:
                          split: x
                          at_most: 12.5
                          missing: then
                          then: {predict: even}
                          else:
                            split: "y"
                            at_most: 13.5
                            missing: else
                            then: {predict: odd}
                            else:
                              split: x
                              at_most: 14.5
                              missing: then
                              then: {predict: even}
                              else:
                                split: "y"
                                at_most: 15.5
                                missing: then
                                then: {predict: odd}
                                else: {subtree: node 32}
subtrees:
  node 32:
    split: x
    at_most: 16.5
    missing: else
    then: {predict: even}
    else:
      split: "y"
      at_most: 17.5
      missing: then
      then: {predict: odd}
      else:
        split: x
        at_most: 18.5
        missing: then
        then: {predict: even}
        else:
          split: "y"
          at_most: 19.5
          missing: else
          then: {predict: odd}
          else: {predict: end}
end: true
