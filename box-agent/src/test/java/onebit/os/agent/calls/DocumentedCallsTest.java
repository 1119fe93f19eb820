package onebit.os.agent.calls;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import onebit.os.api.Call;
import onebit.os.api.Wire;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DocumentedCallsTest {
    private static final Pattern CODE = Pattern.compile("`([^`]+)`");

    @ParameterizedTest
    @CsvSource({"2, false", "3, true"})
    void theAgentsPageListsEveryCallAndNoOther(int column, boolean jobs) throws IOException {
        List<String> listed = Files.readAllLines(Path.of("../docs/agent.md")).stream()
                .dropWhile(line -> !line.equals("| subject | calls | jobs |"))
                .takeWhile(line -> line.startsWith("|"))
                .flatMap(row -> CODE.matcher(row.split("\\|", -1)[column]).results())
                .map(code -> code.group(1))
                .toList();
        assertThat(listed)
                .containsExactlyInAnyOrderElementsOf(Wire.calls().values().stream()
                        .map(type -> type.getAnnotation(Call.class))
                        .filter(call -> call.job() == jobs)
                        .map(Call::value)
                        .toList());
    }
}
