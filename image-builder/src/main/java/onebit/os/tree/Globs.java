package onebit.os.tree;

import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.regex.PatternSyntaxException;
import onebit.os.base.BadInput;
import onebit.os.base.Hashable;

/** Path patterns. {@code *} and {@code ?} stay within a name, {@code **} does not, and {@code {a,b}} is a choice. */
public final class Globs implements Hashable {
    private final List<String> patterns;
    private final List<PathMatcher> matchers;

    public Globs(List<String> patterns) {
        this.patterns = List.copyOf(patterns);
        this.matchers = patterns.stream().map(Globs::compile).toList();
    }

    public static Globs of(String... patterns) {
        return new Globs(List.of(patterns));
    }

    public boolean matches(String path) {
        var candidate = Path.of(path);
        for (var matcher : matchers) {
            if (matcher.matches(candidate)) {
                return true;
            }
        }
        return false;
    }

    private static PathMatcher compile(String pattern) {
        try {
            return FileSystems.getDefault().getPathMatcher("glob:" + pattern);
        } catch (PatternSyntaxException e) {
            throw new BadInput(
                    "'%s' is not a pattern: %s".formatted(pattern, e.getDescription()), "correct its brackets", e);
        }
    }

    @Override
    public Object hashedParts() {
        return patterns;
    }
}
