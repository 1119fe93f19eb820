package onebit.os.cli;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import onebit.os.api.JobRequest;
import onebit.os.base.Text;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "jobs",
        description = "List the box's downloads, updates and other long work, or follow one to its end.")
final class JobsCommand implements Callable<Integer> {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    @Parameters(arity = "0..1", paramLabel = "NUMBER", description = "The job to follow. The exit status is the job's.")
    Optional<Long> number = Optional.empty();

    @Option(names = "--json", description = "Print it as JSON, by host.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        if (number.isEmpty()) {
            var list = new JobRequest.ListJobs();
            return json ? boxes.asJson(box -> box.call(list)) : boxes.asText(box -> table(box.call(list)));
        }
        var follow = new JobRequest.Follow(number.orElseThrow());
        return json
                ? boxes.asJson(box -> box.call(follow))
                : boxes.asText(box -> box.call(follow).path("text").asString("Job %d is done.".formatted(follow.id())));
    }

    private static String table(List<JobRequest.Summary> jobs) {
        return StringUtils.defaultIfEmpty(
                Text.columns(jobs.stream()
                        .map(job -> List.of(
                                Long.toString(job.id()),
                                job.call(),
                                job.state().toString(),
                                job.detail().lines().findFirst().orElse("")))),
                "The box has had no job.");
    }
}
