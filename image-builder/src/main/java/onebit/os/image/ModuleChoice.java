package onebit.os.image;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import onebit.os.toml.Located;
import onebit.os.tree.Globs;
import onebit.os.tree.Tree;
import org.apache.commons.lang3.StringUtils;

/**
 * What an image's packages and overlays add to the Linux modules that the definition names.
 *
 * @param files modules of their own, which are in none of the image's packages
 * @param loadedAtBoot the names in the overlays' modules-load.d
 * @param general whether the image gets base.toml's general-modules
 */
record ModuleChoice(Tree files, List<Located> loadedAtBoot, boolean general) {
    static final Globs MODULE_FILES = Globs.of("/usr/lib/modules/*/**.ko*");
    static final Globs LOAD_LISTS = Globs.of("/etc/modules", "/{etc,lib,usr/lib}/modules-load.d/*.conf");

    /** These can name a file system, a kind of link or a firewall expression, whose module the kernel then loads. */
    private static final Globs USE_ANY_MODULE =
            Globs.of("/etc/{fs,crypt}tab", "/**.{mount,netdev,nft}", "/etc/nftables.conf");

    static ModuleChoice of(Tree overlays, Tree fromDkms, boolean hasOwnPackages) throws IOException {
        var added = fromDkms.edit().overlay(overlays).build();
        return new ModuleChoice(
                added.filter(MODULE_FILES::matches),
                namesIn(added),
                hasOwnPackages || overlays.nodes().keySet().stream().anyMatch(USE_ANY_MODULE::matches));
    }

    /** The modules that a tree's lists have systemd load at boot. */
    static List<Located> namesIn(Tree tree) throws IOException {
        var names = new ArrayList<Located>();
        for (var list : tree.filter(LOAD_LISTS::matches).files().entrySet()) {
            list.getValue()
                    .text()
                    .lines()
                    .map(line -> StringUtils.strip(line, " \t\uFEFF"))
                    .filter(line -> line.matches("[\\w-]+"))
                    .forEach(name -> names.add(new Located(name, list.getKey())));
        }
        return names;
    }
}
