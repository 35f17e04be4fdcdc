"""A GPU language's toolkit from the environment: when it is fetched, and how Bazel gets it."""

from bzconf.answers import switches
from bzconf.answers.switches import Intent
from bzconf.base.errors import Change, Fix, Impossible
from bzconf.engine.request import Request
from bzconf.environment import advice
from bzconf.gpu.language import Language, Target
from bzconf.machine.environment import Environment
from bzconf.machine.host import Host
from bzconf.state.machine_package import MachinePackage, of_inputs


def toolkit_path(language: Language, request: Request, environment: Environment) -> str:
    """Raises if the environment has none, or if it is not worth its download."""
    name = language.name
    if name not in environment.toolkits:
        fix = advice.for_missing(request.host, "", name, request.project.requirement(name))
        raise Impossible(f"{environment} has no {language.toolkit_title}.", fix)
    if environment.is_locked and not _is_on_or_named(language, request):
        raise Impossible(
            f"{language.title} is off, so its toolkit is not fetched.",
            Fix(Change(name, True), "."),
        )
    prefix = environment.toolkits[name]()
    request.host.cache.watch([prefix])
    return str(prefix)


def _is_on_or_named(language: Language, request: Request) -> bool:
    """Without the hook, the default offer has every config, and says nothing of what is used."""
    has_gpu = language.has_hardware(request)
    if switches.intent(request.answers, language.name, has_hardware=has_gpu) != Intent.OPTIONAL:
        return True
    is_chosen = request.has_hook or request.answers.stated("offer")
    return is_chosen and bool(request.offer.intersection(language.compilers.values()))


def declared(scripts: MachinePackage, target: Target, host: Host) -> MachinePackage:
    """The scripts, with paths from Bazel's execution root to the toolkit's files as inputs."""
    environment, root = host.environment, target.toolkit.root
    if not environment or not environment.holds(root):
        return scripts
    patterns = [f"root/{pattern}" for pattern in target.inputs]
    inputs = of_inputs(str(target.toolkit), {"root": root}, patterns, environment.site)
    moved = {n: text.replace(root, f"{inputs.folder}/root") for n, text in scripts.scripts.items()}
    return scripts._replace(
        context={"tools": [inputs.label("inputs")]},
        scripts=moved,
        needs=(inputs,),
        site=environment.site,
    )
