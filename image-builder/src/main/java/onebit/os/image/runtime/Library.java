package onebit.os.image.runtime;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;

/** A library of the box's program, by its Maven coordinates. */
public record Library(String group, String artifact, String version) {
    /** The file that lists them, both in Maven's output and in an image. */
    static final String LIST = "libraries.txt";

    private static final Pattern LINE = Pattern.compile("([\\w.-]+):([\\w.-]+):jar:([\\w.+-]+)");

    /** None for an image from before the box had a program. */
    public static List<Library> inImage(Tree root) throws IOException {
        return parse(
                root.find(BoxRuntime.HOME + "/" + LIST).orElse(Content.of("")).text());
    }

    static List<Library> parse(String list) {
        return LINE.matcher(list)
                .results()
                .map(line -> new Library(line.group(1), line.group(2), line.group(3)))
                .sorted(Comparator.comparing(Library::line))
                .toList();
    }

    String line() {
        return "%s:%s:jar:%s\n".formatted(group, artifact, version);
    }

    String fileName() {
        return "%s-%s.jar".formatted(artifact, version);
    }
}
