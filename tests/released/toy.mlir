func.func @fill(%m: memref<?xf32>, %a: f32, %b: f32, %n: index) {
  %zero = "toy.number"() <{value = 0 : index}> : () -> index
  %one = "toy.number"() <{value = 1 : index}> : () -> index
  %end = "toy.repeat"(%zero) ({
  ^bb0(%i: index):
    %more = "toy.compare"(%i, %n) <{how = "<"}> : (index, index) -> i1
    "toy.go_on"(%more) : (i1) -> ()
  }, {
  ^bb0(%i: index):
    %x = "toy.over"(%a, %b) : (f32, f32) -> f32
    "toy.put"(%x, %m, %i) : (f32, memref<?xf32>, index) -> ()
    %j = "toy.plus"(%i, %one) : (index, index) -> index
    "toy.give"(%j) : (index) -> ()
  }) : (index) -> index
  return
}
