package onebit.os.agent.machine;

/** Lines for the journal, which reads their priority from the prefix. */
public final class Journal {
    private Journal() {}

    public static void info(String text) {
        write("<6>", text);
    }

    public static void error(String text) {
        write("<3>", text);
    }

    private static void write(String priority, String text) {
        text.lines().forEach(line -> System.err.println(priority + line));
    }
}
