package onebit.os.image;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import onebit.os.base.Places;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import onebit.os.board.Board;
import onebit.os.toml.Located;
import onebit.os.tree.Tree;

/** Checks a Linux kernel of the user's own against the fragments in native/kernel, which links to the board's. */
public final class KernelConfig {
    private static final Pattern OPTION = Pattern.compile("(?m)^(CONFIG_\\w+)=(\\S+)");
    private static final Pattern CONFIG_FILE = Pattern.compile("/boot/config-([^/]+)|/usr/lib/modules/([^/]+)/config");

    private KernelConfig() {}

    /** {@code files} are those of the kernel's packages, and {@code named} the first of them in the definition. */
    public static void require(Tree files, Located named, boolean npu) throws IOException {
        var config = files.files().keySet().stream()
                .map(CONFIG_FILE::matcher)
                .filter(Matcher::matches)
                .findFirst()
                .orElseThrow(() -> named.bad(
                        "the kernel's packages hold no config",
                        "name the linux-image file that `make bindeb-pkg` wrote"));
        var release = Objects.requireNonNullElse(config.group(1), config.group(2));
        var has = options(files.require(config.group()).text());
        var faults = new ArrayList<String>();
        var oldest = Board.BUILT_IN.oldestKernel();
        if (Arrays.compare(numbers(release), numbers(oldest)) < 0) {
            faults.add("the GPU needs Linux %s or later".formatted(oldest));
        }
        var folder = Places.home().resolve("native/kernel");
        var fragments = new ArrayList<>(List.of(folder.resolve("boot.config"), Board.kernelFragment("gpu")));
        if (npu) {
            fragments.add(Board.kernelFragment("npu"));
        }
        for (var fragment : fragments) {
            var name = Places.home().relativize(fragment);
            options(TextFile.read(fragment)).forEach((option, wanted) -> {
                var found = has.getOrDefault(option, "not set");
                if (!found.equals(wanted) && !found.equals("y")) {
                    faults.add("%s is %s, and %s wants %s".formatted(option, found, name, wanted));
                }
            });
        }
        if (!faults.isEmpty()) {
            throw named.bad(
                    "the kernel %s lacks what the image needs:%s".formatted(release, Text.quote(faults)),
                    "merge the fragments in %s with the kernel's scripts/kconfig/merge_config.sh, and build it again"
                            .formatted(folder));
        }
    }

    private static int[] numbers(String release) {
        return Pattern.compile("\\d{1,6}")
                .matcher(release)
                .results()
                .limit(3)
                .mapToInt(part -> Integer.parseInt(part.group()))
                .toArray();
    }

    private static SortedMap<String, String> options(String config) {
        var options = new TreeMap<String, String>();
        OPTION.matcher(config).results().forEach(line -> options.put(line.group(1), line.group(2)));
        return options;
    }
}
