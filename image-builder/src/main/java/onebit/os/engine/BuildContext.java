package onebit.os.engine;

import onebit.os.debian.Packages;
import onebit.os.definition.Definition;
import onebit.os.store.Store;

/** What an engine is prepared from and with. */
public record BuildContext(Definition definition, Store store, Packages packages, boolean offline) {}
