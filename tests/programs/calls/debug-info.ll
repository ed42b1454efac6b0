define internal i32 @pick(i1 %c, ptr %m, i32 %x) !dbg !10 {
entry:
  br i1 %c, label %read, label %join, !dbg !DILocation(line: 2, scope: !10)
read:
  %v = load i32, ptr %m, !dbg !DILocation(line: 3, scope: !10)
  br label %join, !dbg !DILocation(line: 4, scope: !10)
join:
  %r = phi i32 [%v, %read], [%x, %entry], !dbg !DILocation(line: 5, scope: !10)
  #dbg_value(i32 %r, !20, !DIExpression(), !DILocation(line: 5, scope: !10))
  %s = mul i32 %r, %r, !dbg !DILocation(line: 6, scope: !10)
  ret i32 %s, !dbg !DILocation(line: 7, scope: !10)
}

define internal i32 @repeat(i1 %c, ptr %m, i32 %n) !dbg !11 {
entry:
  br label %loop, !dbg !DILocation(line: 11, scope: !11)
loop:
  %x = phi i32 [0, %entry], [%y, %loop], !dbg !DILocation(line: 12, scope: !11)
  %y = call i32 @pick(i1 %c, ptr %m, i32 %x), !dbg !DILocation(line: 13, scope: !11)
  %more = icmp ult i32 %y, %n, !dbg !DILocation(line: 14, scope: !11)
  br i1 %more, label %loop, label %done, !llvm.loop !30, !dbg !DILocation(line: 15, scope: !11)
done:
  ret i32 %y, !dbg !DILocation(line: 16, scope: !11)
}

define i32 @user(ptr %m, i32 %n) !dbg !12 {
  %c = icmp ult i32 %n, 9
  %r = call i32 @repeat(i1 %c, ptr %m, i32 %n), !dbg !DILocation(line: 21, scope: !12)
  ret i32 %r, !dbg !DILocation(line: 22, scope: !12)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!10 = distinct !DISubprogram(name: "pick", scope: !1, file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!11 = distinct !DISubprogram(name: "repeat", scope: !1, file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!12 = distinct !DISubprogram(name: "user", scope: !1, file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!20 = !DILocalVariable(name: "r", scope: !10, file: !1)
!30 = distinct !{!30, !DILocation(line: 11, scope: !11), !DILocation(line: 15, scope: !11), !31}
!31 = !{!"llvm.loop.unroll.disable"}
