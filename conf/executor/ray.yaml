name: ray
address: null
