package onebit.os.tree;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import onebit.os.base.BadInput;
import org.apache.commons.lang3.StringUtils;

/** Paths in a {@link Tree}: absolute, with single slashes and no dots. The root is "/". */
public final class TreePath {
    public static final String ROOT = "/";
    public static final int MAX_NAME_BYTES = 255;
    public static final int MAX_PATH_BYTES = 4095;

    private TreePath() {}

    /** The normal form of a name from an archive or a user. One that could leave the tree is refused. */
    public static String of(String raw) {
        var names = names(raw);
        var path = ROOT + String.join("/", names);
        if (names.contains("..") || path.indexOf('\0') >= 0) {
            throw new BadInput("the path '%s' leads out of its tree".formatted(raw), "write it without '..'");
        }
        if (path.getBytes(UTF_8).length > MAX_PATH_BYTES
                || names.stream().anyMatch(name -> name.getBytes(UTF_8).length > MAX_NAME_BYTES)) {
            throw new BadInput(
                    "the path '%s' is too long".formatted(StringUtils.abbreviate(raw, 300)),
                    "Linux allows %d bytes for a name and %d for a path".formatted(MAX_NAME_BYTES, MAX_PATH_BYTES));
        }
        return path;
    }

    public static List<String> names(String path) {
        return Arrays.stream(StringUtils.split(path, '/'))
                .filter(name -> !name.equals("."))
                .toList();
    }

    /** The root is its own parent. */
    public static String parent(String path) {
        return path.substring(0, Math.max(1, path.lastIndexOf('/')));
    }

    public static String name(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    public static String join(String folder, String name) {
        return folder.equals(ROOT) ? ROOT + name : folder + "/" + name;
    }
}
