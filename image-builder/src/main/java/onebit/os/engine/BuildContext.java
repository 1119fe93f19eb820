package onebit.os.engine;

import onebit.os.debian.Packages;
import onebit.os.definition.Definition;
import onebit.os.store.Store;

/** The inputs and services that preparing an engine needs. */
public record BuildContext(Definition definition, Store store, Packages packages, boolean offline) {}
