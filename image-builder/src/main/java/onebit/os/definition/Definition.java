package onebit.os.definition;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import onebit.os.channel.UpdateAddress;
import onebit.os.toml.Located;

/**
 * What the user wants in an image: a checked 1bit-os.toml. docs/definition.md describes the keys.
 *
 * @param folder what its paths are relative to
 */
public record Definition(
        Path folder,
        Path lock,
        Image image,
        EngineKind engine,
        HrxSettings hrx,
        boolean npu,
        Optional<UpdateAddress> update,
        SortedMap<String, Integer> ids,
        List<FileRule> files,
        SortedMap<String, String> vars) {
    public static final String FILE_NAME = "1bit-os.toml";
    public static final String DEFAULT_LOCK = "third_party/debian.lock";

    /**
     * The table [image].
     *
     * @param kernel the .deb files of a Linux kernel that replaces Debian's; they are among {@code packages} too
     */
    public record Image(
            String name,
            String suite,
            List<String> components,
            List<Located> packages,
            List<Located> kernel,
            List<Located> overlays,
            List<String> cmdline,
            List<Located> modules,
            List<Located> firmware,
            List<String> drop,
            List<String> keep) {}

    /** A mode or an owner for a path in the image. {@code owner} is USER:GROUP. */
    public record FileRule(Located path, Optional<Integer> mode, Optional<String> owner) {}

    /** The same wherever the project is checked out. */
    public Definition withoutPaths() {
        return new Definition(Path.of(""), Path.of(""), image, engine, hrx, npu, update, ids, files, vars);
    }

    /** The update URL without its login. */
    public Optional<String> updateUrl() {
        return update.map(UpdateAddress::url);
    }
}
