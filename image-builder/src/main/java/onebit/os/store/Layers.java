package onebit.os.store;

import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** The program's packages from the bottom up. Each may use only those in the rows before its own. */
public final class Layers {
    public static final List<List<String>> ROWS = List.of(
            List.of("base"),
            List.of("tree", "store", "toml", "crypto", "gguf", "profile", "disk"),
            List.of("format", "channel", "model"),
            List.of("definition", "sandbox"),
            List.of("board", "pins", "keys", "modelcache"),
            List.of("debian"),
            List.of("engine"),
            List.of("image", "settings"),
            List.of("api"),
            List.of("status"),
            List.of("box", "bump", "flash"),
            List.of("vm"),
            List.of("release", "doctor"),
            List.of("cli"),
            List.of("dist"));

    private Layers() {}

    /** The packages whose code a class can run: its own row and those below. */
    public static List<String> reachableFrom(Class<?> type) {
        var own = StringUtils.substringBefore(type.getPackageName().substring("onebit.os.".length()), '.');
        var packages = new ArrayList<String>();
        for (var row : ROWS) {
            packages.addAll(row);
            if (row.contains(own)) {
                break;
            }
        }
        return packages;
    }
}
