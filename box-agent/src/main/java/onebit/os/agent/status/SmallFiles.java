package onebit.os.agent.status;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.Io;
import org.apache.commons.lang3.math.NumberUtils;

/** Files such as those of /sys and /proc. Any may be missing, or its driver may refuse the read; both give nothing. */
final class SmallFiles {
    private SmallFiles() {}

    static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file);
        } catch (IOException _) {
            return List.of();
        }
    }

    static Optional<String> value(Path file) {
        return lines(file).stream().findFirst().map(String::strip);
    }

    static Optional<Long> number(Path file) {
        return value(file).filter(text -> text.matches("-?\\d+")).map(NumberUtils::toLong);
    }

    static Stream<Path> entries(Path folder) {
        try {
            return Io.list(folder).stream();
        } catch (IOException _) {
            return Stream.empty();
        }
    }
}
