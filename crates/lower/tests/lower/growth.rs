//! Work that must grow no faster than the text, by counts.

use rtl::Op;

use crate::file::File;

#[test]
fn a_named_type_is_read_once_however_many_functions_use_it() {
    const COUNT: usize = 300;
    let function = |index| {
        format!(
            "define ptr @f{index}(ptr %p) {{ %a = getelementptr %wide, ptr %p, i32 1, i32 {index}, i32 1 ret ptr %a }}\n"
        )
    };
    let fields = vec!["%pair"; COUNT].join(", ");
    let ir = format!(
        "%pair = type {{ i8, i32 }}\n%wide = type {{ {fields} }}\n{}",
        String::from_iter((0..COUNT).map(function))
    );
    let file = File::new(&ir);
    for (index, function) in file.functions(&ir).iter().enumerate() {
        let offset = Op::Int(8 * (COUNT + index) as i64 + 4);
        assert!(function.values.iter().any(|data| data.op == offset), "{index}");
    }
    assert_eq!(file.definitions_read.get(), 2);
}

#[test]
fn a_wide_type_is_read_once_however_many_types_embed_it() {
    const COUNT: usize = 100;
    let each = |index| {
        format!(
            "%part{index} = type {{ i32 }}\n%outer{index} = type {{ [{index} x i32], %wide, void (%outer{index})* }}
             define ptr @f{index}(ptr %p) {{
                 %a = getelementptr %outer{index}, ptr %p, i32 0, i32 1, i32 {} ret ptr %a }}\n",
            COUNT - 1
        )
    };
    let fields = Vec::from_iter((0..COUNT).map(|index| format!("%part{index}"))).join(", ");
    let ir = format!("%wide = type {{ {fields} }}\n{}", String::from_iter((0..COUNT).map(each)));
    let file = File::new(&ir);
    for (index, function) in file.functions(&ir).iter().enumerate() {
        let offset = Op::Int(4 * (index + COUNT - 1) as i64);
        assert!(function.values.iter().any(|data| data.op == offset), "{index}");
    }
    assert_eq!(file.definitions_read.get(), 2 * COUNT + 1);
}

#[test]
fn a_chain_of_insertions_shares_its_members() {
    const COUNT: usize = 2000;
    let (inner, outer) = (format!("[{COUNT} x i32]"), format!("{{ i8, [{COUNT} x i32] }}"));
    let mut body = format!(
        "%whole = insertvalue {outer} zeroinitializer, i8 1, 0\n%v0 = extractvalue {outer} %whole, 1\n"
    );
    for index in 0..COUNT {
        body += &format!("%v{} = insertvalue {inner} %v{index}, i32 {}, {index}\n", index + 1, index + 1);
    }
    // Each link keeps its own members: the one that it set, and none that later links set.
    for index in 0..COUNT {
        body += &format!("%a{index} = extractvalue {inner} %v{}, {index}\n", index + 1);
        body += &format!("%b{index} = extractvalue {inner} %v{index}, {index}\n");
        body += &format!("store i32 %a{index}, ptr %p\nstore i32 %b{index}, ptr %p\n");
    }
    let ir = format!("define void @f(ptr %p) {{\n{body}ret void }}");
    let function = File::new(&ir).functions(&ir).remove(0);
    let stores = function.values.indices().filter(|&value| matches!(function[value].op, Op::Store(..)));
    let stored = stores.map(|store| function.as_int(function.operand(store, 1)).unwrap());
    assert!(stored.eq((1..=COUNT as i64).flat_map(|number| [number, 0])));
    assert!(function.cells.count() + function.values.len() < 8 * COUNT);
}

#[test]
fn a_shared_aggregate_can_go_round_a_loop() {
    let ir = "define i32 @f(i1 %c, i32 %x) {
        entry: br label %loop
        loop:
            %old = phi [40 x i32] [ zeroinitializer, %entry ], [ %new, %loop ]
            %new = insertvalue [40 x i32] %old, i32 %x, 7
            br i1 %c, label %loop, label %done
        done:
            %member = extractvalue [40 x i32] %new, 7
            ret i32 %member
    }";
    let (function, header) = (File::new(ir).functions(ir).remove(0), base::Block::new(1));
    let (mut expected, x) =
        (function.block_params(header).to_vec(), function.block_params(base::Block::ENTRY)[1]);
    expected[7] = x;
    assert_eq!(function.arguments(function.edges(header)[0]), expected);
    assert_eq!(function.operands(function.blocks[header + 1].exit), [x]);
}
