package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import onebit.os.base.Task;
import onebit.os.testing.Cli;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the page can do only on a booted box: its journal, an update, a rollback, and the restarts between them. */
@LongTest
class PageOnBoxTest {
    @TempDir
    Path work;

    @Test
    void anOpenPageFollowsTheBoxThroughAnUpdateAndARollback() throws IOException {
        try (var publisher = new Publisher("page")) {
            var project = publisher.project();
            publisher.release(project, "1");
            var first = Files.copy(project.image(), work.resolve("first.raw"));
            publisher.release(project, "2");
            try (var vm = SharedImage.boot(first, spec -> spec)) {
                vm.awaitHealthy();
                var owner = new Operator(new Cli(work), vm);
                owner.tunnel(Publisher.GUEST_PORT, publisher.server);
                assertThat(owner.box("update", "--hold").succeeded().out()).contains("held on version 1");
                assertThat(owner.box("update").succeeded().out()).contains("held on version 1");
                owner.box("update", "--unhold").succeeded();
                var link = owner.box("open").succeeded().out().strip();
                assertThat(link).startsWith(vm.api().address() + "/#code=");
                var code = StringUtils.substringAfter(link, '=');

                var browser = Task.start(
                        () -> Browser.run("updateAndRollBack", vm.api().address(), code, Duration.ofMinutes(4)));
                owner.awaitRestart(browser);
                owner.awaitRestart(browser);
                browser.await();

                assertThat(vm.shell("journalctl")).doesNotContain(code);
            }
        }
    }
}
