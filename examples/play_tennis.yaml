# Quinlan's weather tree, typed by hand. It has no statistics, and needs none.
dtviz: 2
target: play
tree:
  predict: yes        # for an outlook that is missing or not listed
  split: outlook
  branches:
    sunny:
      split: humidity
      at_most: 75
      missing: else
      then: yes
      else: no
    overcast: yes
    rainy:
      predict: yes
      split: windy
      branches:
        false: yes
        true: no
