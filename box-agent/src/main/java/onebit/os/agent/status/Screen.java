package onebit.os.agent.status;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.machine.Durable;
import onebit.os.agent.machine.Machine;
import onebit.os.api.BoxStatus;
import onebit.os.base.Text;
import onebit.os.status.StatusText;
import org.apache.commons.lang3.StringUtils;

/** Draws the page that /usr/libexec/1bit-os/screen puts on the console. */
record Screen(Machine machine) {
    // So that the page does not scroll.
    private static final int MAX_NOTICES = 6;
    private static final int MAX_NOTICE_LENGTH = 240;

    synchronized void draw(BoxStatus status) throws IOException {
        var text = new StatusText(status);
        var rows = new ArrayList<>(text.rows());
        keyToShow().ifPresent(key -> rows.add(List.of("API key", key)));
        var notices = text.notices();
        notices.stream()
                .limit(MAX_NOTICES)
                .forEach(row ->
                        rows.add(List.of(row.getFirst(), StringUtils.abbreviate(row.getLast(), MAX_NOTICE_LENGTH))));
        if (notices.size() > MAX_NOTICES) {
            rows.add(List.of(
                    "", "and %d more, which `1bit-os box HOST status` shows".formatted(notices.size() - MAX_NOTICES)));
        }
        var page = "\n  1bit OS\n\n" + Text.columns(rows.stream());
        // No cursor, home, each line with its rest cleared, then the rest of the screen cleared: no flicker.
        Durable.write(
                machine.run("screen"), "\033[?25l\033[H" + page.replace("\n", "\033[K\n") + "\033[J", Durable.PRIVATE);
    }

    // A key that its owner chose is not for whoever walks past. The mark goes before such a key comes, so it is read
    // last.
    private Optional<String> keyToShow() {
        return SmallFiles.value(machine.state("settings/api-key"))
                .filter(_ -> Files.exists(machine.state("settings/api-key-is-ours")))
                .map(StatusText::printable);
    }
}
