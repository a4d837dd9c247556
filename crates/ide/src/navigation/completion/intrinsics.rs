//! The intrinsics that people write by hand, at the usual types.

const INTEGERS: &[(&str, &str)] = &[(".i32", "i32"), (".i64", "i64")];
const FLOATS: &[(&str, &str)] = &[(".f32", "float"), (".f64", "double")];
const FIXED: &[(&str, &str)] = &[("", "")];

/// Names, the suffixes that they take with the types that `T` then stands for, the result and the parameters.
type Family = (&'static str, &'static [(&'static str, &'static str)], &'static str, &'static str);

const FAMILIES: &[Family] = &[
    ("memcpy.p0.p0 memmove.p0.p0", INTEGERS, "void", "ptr, ptr, T, i1"),
    ("memset.p0", INTEGERS, "void", "ptr, i8, T, i1"),
    ("ctpop bswap bitreverse", INTEGERS, "T", "T"),
    ("abs ctlz cttz", INTEGERS, "T", "T, i1"),
    ("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat expect", INTEGERS, "T", "T, T"),
    ("fshl fshr", INTEGERS, "T", "T, T, T"),
    ("sadd.with.overflow ssub.with.overflow smul.with.overflow", INTEGERS, "{ T, i1 }", "T, T"),
    ("uadd.with.overflow usub.with.overflow umul.with.overflow", INTEGERS, "{ T, i1 }", "T, T"),
    ("fabs sqrt sin cos exp exp2 log log2 log10 floor ceil trunc rint round", FLOATS, "T", "T"),
    ("copysign pow minnum maxnum minimum maximum", FLOATS, "T", "T, T"),
    ("fma fmuladd", FLOATS, "T", "T, T, T"),
    ("is.fpclass", FLOATS, "i1", "T, i32"),
    ("trap debugtrap", FIXED, "void", ""),
    ("assume", FIXED, "void", "i1"),
    ("lifetime.start.p0 lifetime.end.p0 va_start.p0 va_end.p0 stackrestore.p0", FIXED, "void", "ptr"),
    ("va_copy.p0", FIXED, "void", "ptr, ptr"),
    ("stacksave.p0 thread.pointer.p0", FIXED, "ptr", ""),
    ("frameaddress.p0 returnaddress", FIXED, "ptr", "i32"),
    ("prefetch.p0", FIXED, "void", "ptr, i32, i32, i32"),
];

pub(in crate::navigation) struct Intrinsic {
    /// With its sigil.
    pub name: String,
    pub result: String,
    pub params: String,
}

pub(in crate::navigation) fn intrinsics() -> impl Iterator<Item = Intrinsic> {
    FAMILIES.iter().flat_map(|&(stems, types, result, params)| {
        stems.split(' ').flat_map(move |stem| {
            types.iter().map(move |(suffix, ty)| Intrinsic {
                name: format!("@llvm.{stem}{suffix}"),
                result: result.replace('T', ty),
                params: params.replace('T', ty),
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::navigation::fixture::Fixture;

    #[test]
    fn each_compiles_as_it_is_offered() {
        let argument = |ty: &str| if ty == "ptr" { "ptr %p".into() } else { format!("{ty} zeroinitializer") };
        for Intrinsic { name, result, params } in intrinsics() {
            let arguments: Vec<String> = params.split_terminator(", ").map(argument).collect();
            let call = format!("call {result} {name}({})", arguments.join(", "));
            let text = format!("define void @f(...) {{\n%p = alloca ptr\n{call}\nret void\n}}");
            assert_eq!(Fixture::llvm(&text).compile().err(), None, "{call}");
        }
    }
}
