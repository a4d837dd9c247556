//! The public declarations, without their documentation, bodies and private parts. A change may only add to them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use syn::parse::{ParseStream, Parser};
use syn::{
    Attribute, Fields, Ident, ImplItem, Item, ItemImpl, Token, Type, UseTree, Visibility, parse_quote,
};

#[test]
fn the_promised_declarations() {
    let items = items_of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lib.rs"));
    let mut exported = BTreeSet::new();
    for item in &items {
        if let Item::Use(import) = item
            && is_public(&import.vis)
        {
            add_names(&import.tree, &mut exported);
        }
    }
    let mut declarations: Vec<_> = items.into_iter().filter_map(declaration).collect();
    declarations.retain(|(name, _)| exported.contains(name));
    declarations.sort_by_key(|(name, item)| (name.clone(), matches!(item, Item::Impl(_))));
    let items = declarations.into_iter().map(|(_, item)| item);
    let listing = prettyplease::unparse(&parse_quote!(#(#items)*));
    expect_test::expect_file!["../../../../testdata/promises/library.txt"].assert_eq(&listing);
}

/// With those of its modules.
fn items_of(file: &Path) -> Vec<Item> {
    let folder = if file.ends_with("lib.rs") { file.with_file_name("") } else { file.with_extension("") };
    let items = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap().items.into_iter();
    let expand = |item| match item {
        Item::Mod(module) => items_of(&folder.join(format!("{}.rs", module.ident))),
        item => vec![item],
    };
    items.flat_map(expand).collect()
}

fn add_names(tree: &UseTree, names: &mut BTreeSet<Ident>) {
    match tree {
        UseTree::Path(path) => add_names(&path.tree, names),
        UseTree::Group(group) => group.items.iter().for_each(|tree| add_names(tree, names)),
        UseTree::Name(name) => _ = names.insert(name.ident.clone()),
        UseTree::Rename(_) | UseTree::Glob(_) => panic!("the library exports each type by its own name"),
    }
}

/// What users see of an item, and the name of the type that it belongs to.
fn declaration(item: Item) -> Option<(Ident, Item)> {
    Some(match item {
        Item::Struct(mut item) => {
            assert!(!item.fields.iter().any(|field| is_public(&field.vis)), "a public field is a promise");
            undocument(&mut item.attrs);
            (item.fields, item.semi_token) = (Fields::Unit, None);
            (item.ident.clone(), Item::Struct(item))
        }
        Item::Enum(mut item) => {
            undocument(&mut item.attrs);
            item.variants.iter_mut().for_each(|variant| undocument(&mut variant.attrs));
            (item.ident.clone(), Item::Enum(item))
        }
        Item::Type(mut item) => {
            undocument(&mut item.attrs);
            (item.ident.clone(), Item::Type(item))
        }
        Item::Impl(mut item) => {
            let Type::Path(ty) = &*item.self_ty else { return None };
            let name = ty.path.segments.last()?.ident.clone();
            keep_signatures(&mut item);
            (name, Item::Impl(item))
        }
        Item::Macro(item) if item.mac.path.is_ident("mirror") => {
            return declaration(mirrored.parse2(item.mac.tokens).unwrap());
        }
        _ => return None,
    })
}

fn keep_signatures(block: &mut ItemImpl) {
    undocument(&mut block.attrs);
    block.items.retain_mut(|item| match item {
        ImplItem::Fn(function) => {
            undocument(&mut function.attrs);
            function.block.stmts.clear();
            is_public(&function.vis)
        }
        ImplItem::Const(constant) => {
            undocument(&mut constant.attrs);
            constant.expr = parse_quote!(_);
            is_public(&constant.vis)
        }
        _ => false,
    });
}

/// The enum that `mirror!` declares.
fn mirrored(input: ParseStream) -> syn::Result<Item> {
    Attribute::parse_outer(input)?;
    let (name, _, _): (Ident, Token![=>], Type) = (input.parse()?, input.parse()?, input.parse()?);
    let body;
    syn::braced!(body in input);
    let members = body.parse_terminated(<syn::Variant as syn::parse::Parse>::parse, Token![,])?;
    let members = members.into_iter().map(|member| member.ident);
    Ok(parse_quote!(#[non_exhaustive] pub enum #name { #(#members),* }))
}

fn undocument(attributes: &mut Vec<Attribute>) {
    attributes.retain(|attribute| !attribute.path().is_ident("doc"));
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}
