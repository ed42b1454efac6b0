// One op of each shape in arith, math, index and ub.
func.func @integers(%a: i32, %b: i32, %v: vector<[4]xi32>, %t: tensor<?xi32, "packed">) {
  %wrapped = arith.constant 255 : i8
  %hex = arith.constant -0x10 : i32
  %wide = arith.constant {note = "big"} 170141183460469231731687303715884105727 : i128
  %bit = arith.constant 1 : i1
  %plain = arith.constant 7
  %sum = arith.addi %a, %b overflow<nuw,nsw> : i32
  %none = arith.muli %a, %b overflow<none> {tag} : i32
  %exact = arith.divsi %a, %b exact : i32
  %and = arith.andi %a, %b : i32
  %total, %carry = arith.addui_extended %a, %b : i32, i1
  %product:2 = arith.mulsi_extended %a, %b : i32
  %less = arith.cmpi ult, %product#0, %product#1 : i32
  %quoted = arith.cmpi "sge", %product, %b : i32
  %lanes = arith.cmpi eq, %v, %v : vector<[4]xi32>
  %cells = arith.cmpi ne, %t, %t : tensor<?xi32, "packed">
  %pick = arith.select %less, %a, %b : i32
  %picks = arith.select %lanes, %v, %v : vector<[4]xi1>, vector<[4]xi32>
  %narrow = arith.trunci %a overflow<nsw> : i32 to i8
  %broad = arith.extui %a : i32 to i64
  %ones = math.ctpop %a : i32
  %power = math.ipowi %a, %b : i32
  %poison = ub.poison : i32
  %spelled = ub.poison <#ub.poison> : i32
  ub.unreachable
}

func.func @floats(%x: f32, %y: f32, %n: i32, %small: f4E2M1FN, %scale: f8E8M0FNU) {
  %tenth = arith.constant 0.1 : f32
  %third = arith.constant 0.333333333333 : f64
  %tiny = arith.constant 1.2345678e-40 : f32
  %whole = arith.constant 16777216.0 : f32
  %nan = arith.constant 0x7fc00001 : f32
  %zero = arith.constant -0.0 : f16
  %brain = arith.constant 3.14159 : bf16
  %quad = arith.constant 0.1 : f128
  %table = arith.constant dense<[[1.0, 2.5], // a comment with a ]
                                 [-0.0, 0x7F800000]]> : tensor<2x2xf32>
  %splat = arith.constant dense<[3, 3]> : vector<2xi8>
  %blob = arith.constant dense<"0x01000200"> : tensor<2xi16>
  %sum = arith.addf %x, %y fastmath<ninf, nnan> : f32
  %minus = arith.negf %x fastmath<reassoc,nnan,ninf,nsz,arcp,contract,afn> : f32
  %order = arith.cmpf uno, %x, %y fastmath<nsz> : f32
  %long = arith.extf %x fastmath<none> : f32 to f64
  %short = arith.truncf %x toward_zero fastmath<contract> : f32 to f16
  %up = arith.scaling_extf %small, %scale : f4E2M1FN, f8E8M0FNU to f32
  %down = arith.scaling_truncf %x, %scale upward : f32, f8E8M0FNU to f4E2M1FN
  %root = math.sqrt %x fastmath<afn> : f32
  %angle = math.atan2 %x, %y : f32
  %raised = math.fpowi %x, %n : f32, i32
  %fused = math.fma %x, %y, %x : f32
  %clamped = math.clampf %x to [%y, %y] fastmath<fast> : f32
  %finite = math.isfinite %x {fastmath = #arith.fastmath<nsz>} : f32
  %sin, %cos = math.sincos %x : f32
  return
}

func.func @indices(%i: index) {
  %minus = index.constant -3
  %yes = index.bool.constant true
  %bits = index.sizeof
  %sum = index.add %i, %bits {tag = 1}
  %less = index.cmp slt(%i, %sum)
  %narrow = index.castu %i : index to i16
  return
}
