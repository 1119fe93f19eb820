package onebit.os.debian;

import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.lang3.StringUtils;

/** The output of {@code getfattr --dump --encoding=hex}. A tar's PAX headers would not keep binary values whole. */
public final class XattrDump {
    private static final String FILE = "# file: ";
    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

    private XattrDump() {}

    public static Tree.Builder applyTo(Tree.Builder tree, String dump) {
        for (var paragraph : StringUtils.splitByWholeSeparator(dump.strip(), "\n\n")) {
            var lines = paragraph.lines().toList();
            var path = TreePath.of(unescape(lines.getFirst().substring(FILE.length())));
            var xattrs = new TreeMap<String, String>();
            lines.stream()
                    .skip(1)
                    // Skip SELinux labels, which come from the build host's policy and not from a package.
                    .filter(line -> !line.startsWith("security.selinux="))
                    .forEach(line -> xattrs.put(
                            unescape(StringUtils.substringBefore(line, '=')), StringUtils.substringAfter(line, "=0x")));
            tree.get(path)
                    .ifPresent(node -> tree.put(path, node.withMeta(node.meta().withXattrs(xattrs))));
        }
        return tree;
    }

    private static String unescape(String text) {
        return ESCAPE.matcher(text)
                .replaceAll(code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))));
    }
}
