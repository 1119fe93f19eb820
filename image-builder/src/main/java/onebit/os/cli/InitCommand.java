package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.image.NewProject;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "Start a definition of your own, with a lock, a check and a CI workflow.")
final class InitCommand implements Callable<Integer> {
    @Parameters(paramLabel = "DIR", description = "The folder for it; created if it is missing.")
    Path folder = Path.of("");

    @Override
    public Integer call() throws IOException {
        var file = NewProject.create(folder);
        System.out.println(file);
        Progress.step("Next: cd %s && 1bit-os try".formatted(Text.shellWord(folder.toString())));
        return 0;
    }
}
