# For Home Assistant: a sensor for each person in people.csv.
mqtt:
  sensor:
    - name: "Ada's room"
      state_topic: "surmise/ada/room"
      value_template: "{{ value_json.room }}"
      json_attributes_topic: "surmise/ada/room"
    - name: "Bo's room"
      state_topic: "surmise/bo/room"
      value_template: "{{ value_json.room }}"
      json_attributes_topic: "surmise/bo/room"
