package onebit.os.agent.app;

import java.io.IOException;
import onebit.os.agent.accounts.UsageReport;
import onebit.os.agent.boot.Trial;
import onebit.os.agent.boot.TrialChecks;
import onebit.os.agent.boot.UpdateState;
import onebit.os.agent.calls.Dispatcher;
import onebit.os.agent.calls.Jobs;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.install.Installer;
import onebit.os.agent.keys.KeyCalls;
import onebit.os.agent.keys.OneTimeCodes;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.models.Models;
import onebit.os.agent.serving.ApiKeys;
import onebit.os.agent.serving.Proxy;
import onebit.os.agent.serving.Serving;
import onebit.os.agent.settings.Settings;
import onebit.os.agent.settings.SetupModels;
import onebit.os.agent.status.Status;
import onebit.os.agent.update.UpdaterCheck;
import onebit.os.agent.update.Updates;
import onebit.os.api.Message;
import onebit.os.api.SystemRequest;

/** The agent's parts, put together. It is the only writer of /var/lib/1bit. */
public final class Agent {
    public final Routes routes = new Routes();
    public final Jobs jobs;
    public final Dispatcher dispatcher;
    public final ApiKeys apiKeys;
    public final Proxy proxy;
    public final Serving serving;
    public final Trial trial;
    public final Updates updates;
    public final Models models;
    public final Settings settings;
    private final SetupModels setupModels;

    public Agent(Machine machine, Devices devices) {
        jobs = new Jobs(machine, routes);
        dispatcher = new Dispatcher(routes, jobs);
        apiKeys = new ApiKeys(machine);
        proxy = new Proxy(machine);
        serving = new Serving(machine, devices.engines(), proxy);
        apiKeys.addTo(routes);
        var codes = new OneTimeCodes(machine);
        new KeyCalls(machine, apiKeys, codes).addTo(routes);
        new UsageReport(machine).addTo(routes);
        var updateState = new UpdateState(machine, devices.boot());
        updates = new Updates(
                updateState, devices.partitionTables(), devices.sysupdate(), devices.engines(), dispatcher::hasWork);
        updates.addTo(routes);
        trial = new Trial(
                updateState,
                new TrialChecks(
                        machine,
                        devices.engines(),
                        devices.boot().healthChecks(),
                        () -> UpdaterCheck.run(machine, devices.partitionTables())));
        trial.addTo(routes);
        models = new Models(machine, devices.engines(), devices.fetcher(), jobs, routes);
        settings = new Settings(machine, apiKeys, proxy);
        settings.addTo(routes);
        setupModels = new SetupModels(machine, models, jobs, routes);
        var parts =
                new Status.Parts(serving::status, models::status, settings::status, updates::status, trial::problems);
        new Status(machine, jobs, devices.sensors(), parts).addTo(routes, codes);
        var holds = new Installer.Holds(updates::whileUnchanged, models::whileUnchanged, settings::whileUnchanged);
        new Installer(machine, devices.disks(), devices.partitionTables(), holds).addTo(routes);

        routes.on(
                SystemRequest.Logs.class,
                (request, _) -> machine.systemd().journal(request.lines(), request.onlyProblems()));
        routes.on(SystemRequest.Reboot.class, (_, _) -> {
            machine.systemd().reboot();
            return new Message("Restarting.");
        });
        routes.on(SystemRequest.PowerOff.class, (_, _) -> {
            machine.systemd().powerOff();
            return new Message("Powering off.");
        });
    }

    /** Finishes what a power cut or a crash left half done. It must be quick, and must work on a full disk. */
    public void recover() throws IOException {
        apiKeys.recover();
        settings.recover();
        models.recover();
        updates.recover();
        jobs.resume();
        models.catchUp();
        setupModels.catchUp();
    }
}
